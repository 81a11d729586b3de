apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "$namespace"}
rules:
  - {apiGroups: [""], resources: [configmaps, namespaces, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [backendtlspolicies, gatewayclasses, gateways, grpcroutes, httproutes, referencegrants, tcproutes, tlsroutes]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [backendtlspolicies/status, gatewayclasses/status, gateways/status, grpcroutes/status, httproutes/status, tlsroutes/status]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "$namespace"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "$namespace"}
subjects: [{kind: ServiceAccount, name: traefik, namespace: "$namespace"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: "$namespace", labels: {rackwright/ingress: "$name"}}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: "$name"}
spec:
  gatewayClassName: "$namespace"
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls: {certificateRefs: [{name: certificate}]}
      allowedRoutes: {namespaces: {from: All}}
---
# Traefik listens before it has read any route. This one answers once it has, and until it begins to stop.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: health}
spec:
  parentRefs: [{name: "$name"}]
  rules:
    - matches: [{path: {type: Exact, value: "$health_path"}}]
      backendRefs: [{group: traefik.io, kind: TraefikService, name: ping@internal}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: traefik}
spec:
  selector: {matchLabels: {rackwright/ingress: "$name"}}
  minReadySeconds: 5
  template:
    metadata: {labels: {rackwright/ingress: "$name"}}
    spec:
      nodeSelector: {rackwright/pool: "$pool"}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: rackwright/draining, operator: DoesNotExist}]}]
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      serviceAccountName: traefik
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
      containers:
        - name: traefik
          image: "$image"
          command: [traefik]
          args:
            - --global.checkNewVersion=false
            - --entryPoints.http.address=:80
            - --entryPoints.http.http.redirections.entryPoint.to=https
            - --entryPoints.https.address=:443
            # The load balancer's health check needs this long to notice that Traefik is stopping.
            - --entryPoints.http.transport.lifeCycle.requestAcceptGraceTimeout=15s
            - --entryPoints.https.transport.lifeCycle.requestAcceptGraceTimeout=15s
            - --entryPoints.https.transport.lifeCycle.graceTimeOut=30s
            - --ping.manualRouting=true
            - --providers.providersThrottleDuration=100ms
            - --providers.kubernetesGateway.labelSelector=rackwright/ingress=$name
            - --providers.kubernetesGateway.crossProviderNamespaces=$namespace
            - --providers.kubernetesGateway.statusAddress.$address_kind=$address
          ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443, hostPort: 443}]
          readinessProbe: {httpGet: {scheme: HTTPS, port: 443, path: "$health_path"}, periodSeconds: 2, timeoutSeconds: 5}
          resources: {requests: {cpu: 100m, memory: 100Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
