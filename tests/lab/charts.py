"""A Helm chart, and a repository and a registry for it on the lab's web server."""

import json

from rackwright_lab.build.charts import ChartRegistry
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


def publish(folder):
    repository = OWN_DOWNLOADS / "charts"
    lab("exec", "--", "helm", "package", folder, "--destination", repository)
    lab("exec", "--", "helm", "repo", "index", repository)
    ChartRegistry(OWN_DOWNLOADS).add_chart("lab/greeter", folder)
