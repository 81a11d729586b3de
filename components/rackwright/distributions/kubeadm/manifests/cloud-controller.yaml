apiVersion: v1
kind: ServiceAccount
metadata: {name: cloud-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "rackwright:cloud-controller"}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [endpoints], verbs: [create, get, list, update, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch, update]}
  - {apiGroups: [""], resources: [nodes], verbs: [delete, get, list, patch, update, watch]}
  - {apiGroups: [""], resources: [nodes/status, services/status], verbs: [patch]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, patch, update, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "rackwright:cloud-controller"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "rackwright:cloud-controller"}
subjects: [{kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: openstack-cloud-controller-manager
  namespace: kube-system
  labels: {rackwright/reads: cloud-config}
spec:
  selector: {matchLabels: {k8s-app: openstack-cloud-controller-manager}}
  template:
    metadata: {labels: {k8s-app: openstack-cloud-controller-manager}}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      priorityClassName: system-cluster-critical
      securityContext: {runAsUser: 1001}
      serviceAccountName: cloud-controller-manager
      tolerations: [{operator: Exists}]
      containers:
        - name: controller
          image: registry.k8s.io/provider-os/openstack-cloud-controller-manager:${tag}
          command:
            - /bin/openstack-cloud-controller-manager
            - --bind-address=127.0.0.1
            - --cloud-config=/etc/config/cloud.conf
            - --cloud-provider=openstack
            - --cluster-name=${cluster}
            - --use-service-account-credentials=false
          resources: {requests: {cpu: 100m}}
          volumeMounts: [{name: config, mountPath: /etc/config, readOnly: true}]
      volumes: [{name: config, secret: {secretName: cloud-config}}]
