items:
  - apiVersion: cluster.k8s.io/v1alpha1
    kind: Machine
    metadata:
      generateName: openstack-master-
      labels: {set: master}
    spec:
      versions: {kubelet: 1.34.3, controlPlane: 1.34.3}
      providerSpec:
        value:
          flavor: m1.medium
          image: debian-12
          sshUserName: debian
          availabilityZone: nova
          floatingIP: ${address}
          networks:
            - uuid: ${network}
          rootVolume: {diskSize: 0, sourceType: "", SourceUUID: ""}
          userDataSecret: {name: master-user-data, namespace: openstack-provider-system}
          trunk: false
  - apiVersion: cluster.k8s.io/v1alpha1
    kind: Machine
    metadata:
      generateName: openstack-node-
      labels: {set: node}
    spec:
      versions: {kubelet: 1.34.3}
      providerSpec:
        value:
          flavor: m1.small
          image: debian-12
          sshUserName: ubuntu
          networks:
            - uuid: ${network}
            - filters: {name: storage, tags: fast}
            - subnet_id: ${subnet}
          securityGroups:
            - name: monitoring
          rootVolume: {diskSize: 3}
          serverMetadata: {name: bob, nickname: bobbert}
          tags: [machine-tag]
