apiVersion: v1
kind: Namespace
metadata: {name: rackwright}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: bastion, namespace: rackwright}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: bastion
  namespace: rackwright
  annotations: {kubernetes.io/service-account.name: bastion}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nodes, namespace: rackwright}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: bastion, namespace: rackwright}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: bastion, namespace: rackwright}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bastion}
subjects: [{kind: ServiceAccount, name: bastion, namespace: rackwright}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: rackwright-approver}
rules:
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list]}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/approval], verbs: [update]}
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client-kubelet, kubernetes.io/kubelet-serving]
    verbs: [approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: rackwright-approver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwright-approver}
subjects: [{kind: ServiceAccount, name: bastion, namespace: rackwright}]
