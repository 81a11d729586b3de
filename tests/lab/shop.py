"""A workload on two nodes of the pool `general`, with a disruption budget and something stored in etcd."""

from tests.lab.harness import eventually
from tests.lab.watching import Watch, answers

PORT = 30080
_OBJECTS = f"""
apiVersion: apps/v1
kind: Deployment
metadata: {{name: shop}}
spec:
  replicas: 2
  selector: &shop {{matchLabels: {{app: shop}}}}
  template:
    metadata: {{labels: {{app: shop}}}}
    spec:
      nodeSelector: {{SELECTOR}}
      terminationGracePeriodSeconds: 1
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {{labelSelector: *shop, topologyKey: kubernetes.io/hostname}}
      containers:
        - name: shop
          image: registry.k8s.io/busybox:1
          command: [sh, -c, 'echo open >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
          readinessProbe: {{tcpSocket: {{port: 8080}}, periodSeconds: 2, timeoutSeconds: 5}}
---
apiVersion: v1
kind: Service
metadata: {{name: shop}}
spec:
  type: NodePort
  externalTrafficPolicy: Local
  selector: {{app: shop}}
  ports: [{{port: 8080, nodePort: {PORT}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: shop}}
spec: {{minAvailable: 1, selector: {{matchLabels: {{app: shop}}}}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: ledger}}
data: {{balance: '42'}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: archive}}
spec:
  capacity: {{storage: 1Gi}}
  accessModes: [ReadWriteMany]
  nfs: {{server: files.invalid, path: /archive}}
"""


class Shop(Watch):
    def __init__(self, stack, addresses, selector="rackwright/pool: general"):
        super().__init__(lambda: answers(addresses, PORT))
        self._stack = stack
        stack.kubectl("apply", "-f", "-", input=_OBJECTS.replace("SELECTOR", selector))
        self._await_replicas()

    def _await_replicas(self):
        ask = "get", "deployment", "shop", "-o", "jsonpath={.status.readyReplicas}"
        eventually(lambda: self._stack.kubectl(*ask) == "2", 240)

    def assert_whole(self, *nodes):
        """It has answered throughout and has its data, and the cluster is these nodes, all in service."""
        stack = self._stack
        found = eventually(stack.nodes)
        assert sorted(found) == sorted(nodes)
        assert [name for name, node in found.items() if node["spec"].get("unschedulable")] == []
        self._await_replicas()
        assert stack.kubectl("get", "configmap", "ledger", "-o", "jsonpath={.data.balance}") == "42"
        eventually(stack.status, 60)
        self.assert_unbroken()
