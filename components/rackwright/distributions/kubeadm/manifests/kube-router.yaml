apiVersion: v1
kind: ServiceAccount
metadata: {name: network-policy, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "rackwright:network-policy"}
rules:
  - {apiGroups: [""], resources: [endpoints, namespaces, nodes, pods, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "rackwright:network-policy"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "rackwright:network-policy"}
subjects: [{kind: ServiceAccount, name: network-policy, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network-policy, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: rackwright-network-policy}}
  # A node's rules stay in force while its pod restarts, and a node that is down must not hold up the others.
  updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}
  template:
    metadata: {labels: {k8s-app: rackwright-network-policy, rackwright/enforces: "$enforces"}}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      serviceAccountName: network-policy
      terminationGracePeriodSeconds: 5
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-router
          image: docker.io/cloudnativelabs/kube-router:v2.11.1
          command:
            - sh
            - -ec
            - |
              if $enforces; then
                exec /usr/local/bin/kube-router --run-firewall --run-router=false --run-service-proxy=false \
                  --enable-cni=false --health-port=0 --service-cluster-ip-range=$service_cidr
              fi
              for chain in INPUT FORWARD OUTPUT; do
                iptables -w -S "$chain" | sed -n '/-j KUBE-ROUTER-/s/^-A/iptables -w -D/p' | sh -e
              done
              exec sleep 86400
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          # The pod is ready once packets pass kube-router's chains or, when it is being removed, no longer do.
          startupProbe:
            exec:
              command:
                - sh
                - -ec
                - |
                  rules=$(iptables -w -S FORWARD && iptables -w -S INPUT && iptables -w -S OUTPUT)
                  case $rules in *KUBE-ROUTER-*) $enforces ;; *) ! $enforces ;; esac
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          resources: {requests: {cpu: 25m, memory: 64Mi}}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: lock, mountPath: /run/xtables.lock}
            - {name: modules, mountPath: /lib/modules, readOnly: true}
      volumes:
        - {name: lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
        - {name: modules, hostPath: {path: /lib/modules}}
