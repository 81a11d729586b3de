apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: rackwright-certificates}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [rackwright-certificate], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rackwright-certificates, namespace: openshift-ingress}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwright-certificates}
subjects: [{kind: ServiceAccount, name: bastion, namespace: rackwright}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rackwright-certificates, namespace: openshift-config}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwright-certificates}
subjects: [{kind: ServiceAccount, name: bastion, namespace: rackwright}]
