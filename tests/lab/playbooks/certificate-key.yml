- name: Read the key of the certificates, as a worker does with flannel
  when: "'kube_control_plane' not in group_names"
  assert: {that: "hostvars[groups.kube_control_plane[0]].kubeadm_certificate_key is defined"}
