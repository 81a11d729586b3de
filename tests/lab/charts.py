"""A Helm chart, and a repository and a registry for it on the lab's web server."""

import hashlib
import json

from rackwright_lab.paths import OWN_DOWNLOADS
from tests.lab.harness import lab

REPOSITORY = "https://releases.lab.test/charts"
IN_REGISTRY = "oci://ghcr.io/lab/greeter"
_CHART = {"apiVersion": "v2", "name": "greeter", "version": "1.0.0"}
_TEMPLATE = """
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}"}
stringData: {word: {{ .Values.word | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  selector: {matchLabels: {app: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}"}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - {name: sleep, image: "registry.k8s.io/busybox:{{ .Values.tag }}", command: [sleep, "86400"]}
"""


def write(folder):
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text(json.dumps(_CHART))
    (folder / "values.yaml").write_text("{word: hello, tag: 1}")
    (folder / "templates/all.yaml").write_text(_TEMPLATE)
    return folder


def _blob(content, kind):
    digest = "sha256:" + hashlib.sha256(content).hexdigest()
    (OWN_DOWNLOADS / "blobs").mkdir(exist_ok=True)
    (OWN_DOWNLOADS / "blobs" / digest).write_bytes(content)
    return {"mediaType": kind, "digest": digest, "size": len(content)}


def publish(folder):
    repository = OWN_DOWNLOADS / "charts"
    lab("exec", "--", "helm", "package", folder, "--destination", repository)
    lab("exec", "--", "helm", "repo", "index", repository)
    package = (repository / "greeter-1.0.0.tgz").read_bytes()
    manifest = {
        "schemaVersion": 2,
        "config": _blob(json.dumps(_CHART).encode(), "application/vnd.cncf.helm.config.v1+json"),
        "layers": [_blob(package, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")],
    }
    tag = OWN_DOWNLOADS / "tags/lab/greeter/1.0.0"
    tag.parent.mkdir(parents=True)
    tag.symlink_to(OWN_DOWNLOADS / "blobs" / _blob(json.dumps(manifest).encode(), "")["digest"])
