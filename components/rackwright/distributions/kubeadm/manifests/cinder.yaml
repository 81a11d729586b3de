apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: cinder.csi.openstack.org, labels: {rackwright/part: cinder}}
spec: {attachRequired: true, podInfoOnMount: true}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: cinder
  labels: {rackwright/part: cinder}
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: cinder.csi.openstack.org
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cinder-controller, namespace: kube-system, labels: {rackwright/part: cinder}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "rackwright:cinder", labels: {rackwright/part: cinder}}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, delete, get, list, update, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, list, patch, update, watch]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, update, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [create, delete, get, list, patch, watch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattributesclasses], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, patch, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "rackwright:cinder", labels: {rackwright/part: cinder}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "rackwright:cinder"}
subjects: [{kind: ServiceAccount, name: cinder-controller, namespace: kube-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cinder-controller
  namespace: kube-system
  labels: {rackwright/part: cinder, rackwright/reads: cloud-config}
spec:
  selector: {matchLabels: {k8s-app: cinder-controller}}
  template:
    metadata: {labels: {k8s-app: cinder-controller}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      priorityClassName: system-cluster-critical
      serviceAccountName: cinder-controller
      tolerations: [{operator: Exists, effect: NoSchedule}]
      containers:
        - name: driver
          image: registry.k8s.io/provider-os/cinder-csi-plugin:${tag}
          command:
            - /bin/cinder-csi-plugin
            - --cloud-config=/etc/config/cloud.conf
            - --cluster=${cluster}
            - --endpoint=unix://csi/csi.sock
            - --provide-node-service=false
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: config, mountPath: /etc/config, readOnly: true}
        - name: attacher
          image: registry.k8s.io/sig-storage/csi-attacher:v4.10.0
          args: [--csi-address=/csi/csi.sock, --default-fstype=ext4, --leader-election, --timeout=3m]
          volumeMounts: [{name: socket, mountPath: /csi}]
        - name: provisioner
          image: registry.k8s.io/sig-storage/csi-provisioner:v5.3.0
          args: [--csi-address=/csi/csi.sock, --default-fstype=ext4, --extra-create-metadata, --leader-election, --timeout=3m]
          volumeMounts: [{name: socket, mountPath: /csi}]
        - name: resizer
          image: registry.k8s.io/sig-storage/csi-resizer:v1.14.0
          args: [--csi-address=/csi/csi.sock, --handle-volume-inuse-error=false, --leader-election, --timeout=3m]
          volumeMounts: [{name: socket, mountPath: /csi}]
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: config, secret: {secretName: cloud-config}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cinder-node
  namespace: kube-system
  labels: {rackwright/part: cinder, rackwright/reads: cloud-config}
spec:
  selector: {matchLabels: {k8s-app: cinder-node}}
  template:
    metadata: {labels: {k8s-app: cinder-node}}
    spec:
      automountServiceAccountToken: false
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: driver
          image: registry.k8s.io/provider-os/cinder-csi-plugin:${tag}
          command:
            - /bin/cinder-csi-plugin
            - --cloud-config=/etc/config/cloud.conf
            - --endpoint=unix://csi/csi.sock
            - --provide-controller-service=false
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: config, mountPath: /etc/config, readOnly: true}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: devices, mountPath: /dev, mountPropagation: HostToContainer}
        - name: registrar
          image: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/cinder.csi.openstack.org/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
      volumes:
        - {name: config, secret: {secretName: cloud-config}}
        - {name: devices, hostPath: {path: /dev}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
        - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
        - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/cinder.csi.openstack.org, type: DirectoryOrCreate}}
