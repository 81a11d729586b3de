# The fields of the documents that users' settings are merged into, in Kubernetes 1.31 to 1.37.
# A type is text, integer, number, boolean, duration, any, or words with | between them. [TYPE] is a list, and
# "*" as the only key of a mapping means any key. `flags` is a list of names and values, or a mapping of them.
# The names are those of the Kubernetes API reference for kubeadm.k8s.io/v1beta4, kubelet.config.k8s.io/v1beta1
# and kubeproxy.config.k8s.io/v1alpha1.

ClusterConfiguration:
  apiServer:
    <<: &component
      extraArgs: flags
      extraEnvs: &variables [{name: text, value: text, valueFrom: any}]
      extraVolumes: [{name: text, hostPath: text, mountPath: text, readOnly: boolean, pathType: text}]
    certSANs: [text]
  caCertificateValidityPeriod: duration
  certificateValidityPeriod: duration
  clusterName: text
  controllerManager: *component
  dns: {disabled: boolean, imageRepository: text, imageTag: text}
  encryptionAlgorithm: text
  etcd:
    local:
      dataDir: text
      extraArgs: flags
      extraEnvs: *variables
      imageRepository: text
      imageTag: text
      peerCertSANs: [text]
      serverCertSANs: [text]
  featureGates: {"*": boolean}
  imageRepository: text
  proxy: {disabled: boolean}
  scheduler: *component

KubeletConfiguration:
  address: text
  allowedUnsafeSysctls: [text]
  authentication:
    anonymous: {enabled: boolean}
    webhook: {cacheTTL: duration, enabled: boolean}
    x509: {clientCAFile: text}
  authorization: {mode: text, webhook: {cacheAuthorizedTTL: duration, cacheUnauthorizedTTL: duration}}
  cgroupDriver: systemd|cgroupfs
  cgroupRoot: text
  cgroupsPerQOS: boolean
  clusterDNS: [text]
  clusterDomain: text
  configMapAndSecretChangeDetectionStrategy: text
  containerLogMaxFiles: integer
  containerLogMaxSize: text
  containerLogMaxWorkers: integer
  containerLogMonitorInterval: duration
  containerRuntimeEndpoint: text
  contentType: text
  cpuCFSQuota: boolean
  cpuCFSQuotaPeriod: duration
  cpuManagerPolicy: text
  cpuManagerPolicyOptions: {"*": text}
  cpuManagerReconcilePeriod: duration
  crashLoopBackOff: {maxContainerRestartPeriod: duration}
  defaultPodSysctls: {"*": text}
  enableContentionProfiling: boolean
  enableControllerAttachDetach: boolean
  enableDebugFlagsHandler: boolean
  enableDebuggingHandlers: boolean
  enableProfilingHandler: boolean
  enableServer: boolean
  enableSystemLogHandler: boolean
  enableSystemLogQuery: boolean
  enforceNodeAllocatable: [text]
  eventBurst: integer
  eventRecordQPS: integer
  evictionHard: {"*": text}
  evictionMaxPodGracePeriod: integer
  evictionMinimumReclaim: {"*": text}
  evictionPressureTransitionPeriod: duration
  evictionSoft: {"*": text}
  evictionSoftGracePeriod: {"*": text}
  failCgroupV1: boolean
  failSwapOn: boolean
  featureGates: {"*": boolean}
  fileCheckFrequency: duration
  hairpinMode: text
  healthzBindAddress: text
  healthzPort: integer
  httpCheckFrequency: duration
  imageGCHighThresholdPercent: integer
  imageGCLowThresholdPercent: integer
  imageMaximumGCAge: duration
  imageMinimumGCAge: duration
  imagePullCredentialsVerificationPolicy: text
  imageServiceEndpoint: text
  iptablesDropBit: integer
  iptablesMasqueradeBit: integer
  kernelMemcgNotification: boolean
  kubeAPIBurst: integer
  kubeAPIQPS: integer
  kubeReserved: {"*": text}
  kubeReservedCgroup: text
  kubeletCgroups: text
  localStorageCapacityIsolation: boolean
  logging: &logging
    flushFrequency: any
    format: text
    options:
      json: {splitStream: boolean, infoBufferSize: any}
      text: {splitStream: boolean, infoBufferSize: any}
    verbosity: integer
    vmodule: [{filePattern: text, verbosity: integer}]
  makeIPTablesUtilChains: boolean
  maxOpenFiles: integer
  maxParallelImagePulls: integer
  maxPods: integer
  memoryManagerPolicy: text
  memoryReservationPolicy: text
  memorySwap: {swapBehavior: text}
  memoryThrottlingFactor: number
  mergeDefaultEvictionSettings: boolean
  nodeLeaseDurationSeconds: integer
  nodeStatusMaxImages: integer
  nodeStatusReportFrequency: duration
  nodeStatusUpdateFrequency: duration
  oomScoreAdj: integer
  podCIDR: text
  podLogsDir: text
  podPidsLimit: integer
  podsPerCore: integer
  port: integer
  preloadedImagesVerificationAllowlist: [text]
  protectKernelDefaults: boolean
  providerID: text
  qosReserved: {"*": text}
  readOnlyPort: integer
  registerNode: boolean
  registerWithTaints: [{key: text, value: text, effect: text, timeAdded: any}]
  registryBurst: integer
  registryPullQPS: integer
  reservedMemory: [{limits: {"*": any}, numaNode: integer}]
  reservedSystemCPUs: text
  resolvConf: text
  rotateCertificates: boolean
  runOnce: boolean
  runtimeRequestTimeout: duration
  seccompDefault: boolean
  serializeImagePulls: boolean
  serverTLSBootstrap: boolean
  showHiddenMetricsForVersion: text
  shutdownGracePeriod: duration
  shutdownGracePeriodByPodPriority: [{priority: integer, shutdownGracePeriodSeconds: integer}]
  shutdownGracePeriodCriticalPods: duration
  singleProcessOOMKill: boolean
  staticPodPath: text
  staticPodURL: text
  staticPodURLHeader: {"*": [text]}
  streamingConnectionIdleTimeout: duration
  syncFrequency: duration
  systemCgroups: text
  systemReserved: {"*": text}
  systemReservedCgroup: text
  tlsCertFile: text
  tlsCipherSuites: [text]
  tlsCurvePreferences: [integer]
  tlsMinVersion: text
  tlsPrivateKeyFile: text
  topologyManagerPolicy: text
  topologyManagerPolicyOptions: {"*": text}
  topologyManagerScope: text
  tracing: {endpoint: text, samplingRatePerMillion: integer}
  userNamespaces: {idsPerPod: integer}
  volumePluginDir: text
  volumeStatsAggPeriod: duration

KubeProxyConfiguration:
  bindAddress: text
  bindAddressHardFail: boolean
  clientConnection:
    acceptContentTypes: text
    burst: integer
    contentType: text
    kubeconfig: text
    qps: number
  clusterCIDR: text
  configSyncPeriod: duration
  conntrack:
    maxPerCore: integer
    min: integer
    tcpBeLiberal: boolean
    tcpCloseWaitTimeout: duration
    tcpEstablishedTimeout: duration
    udpStreamTimeout: duration
    udpTimeout: duration
  detectLocal: {bridgeInterface: text, interfaceNamePrefix: text}
  detectLocalMode: text
  enableProfiling: boolean
  featureGates: {"*": boolean}
  healthzBindAddress: text
  hostnameOverride: text
  iptables:
    localhostNodePorts: boolean
    masqueradeAll: boolean
    masqueradeBit: integer
    minSyncPeriod: duration
    syncPeriod: duration
  ipvs:
    excludeCIDRs: [text]
    minSyncPeriod: duration
    scheduler: text
    strictARP: boolean
    syncPeriod: duration
    tcpFinTimeout: duration
    tcpTimeout: duration
    udpTimeout: duration
  logging: *logging
  metricsBindAddress: text
  mode: iptables|ipvs|nftables
  nftables: {masqueradeAll: boolean, masqueradeBit: integer, minSyncPeriod: duration, syncPeriod: duration}
  nodePortAddresses: [text]
  oomScoreAdj: integer
  portRange: text
  showHiddenMetricsForVersion: text
  windowsRunAsService: boolean
  winkernel:
    enableDSR: boolean
    forwardHealthCheckVip: boolean
    networkName: text
    rootHnsEndpointName: text
    sourceVip: text
