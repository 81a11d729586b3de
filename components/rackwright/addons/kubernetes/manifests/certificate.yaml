# Traefik's pods use ports of their nodes, which only the Pod Security level `privileged` allows.
apiVersion: v1
kind: Namespace
metadata: {name: "$namespace", labels: {pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: certbot, namespace: "$namespace"}
---
apiVersion: v1
kind: Secret
metadata: {name: certbot, namespace: "$namespace", annotations: {kubernetes.io/service-account.name: certbot}}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: certbot, namespace: "$namespace"}
rules: [{apiGroups: [""], resources: [secrets], resourceNames: [certificate], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: certbot, namespace: "$namespace"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: certbot}
subjects: [{kind: ServiceAccount, name: certbot, namespace: "$namespace"}]
