- name: Listen where the kubelet and the API server would
  shell: |
    systemctl is-active port-{{ item }}.socket ||
      systemd-run --unit port-{{ item }} --socket-property ListenStream={{ item }} /lib/systemd/systemd-socket-proxyd {{ lab_api }}
  loop: "{{ [10250, 6443] if 'kube_control_plane' in group_names else [10250] }}"
- {name: Leave the file of a kubelet that has joined, shell: mkdir -p /etc/kubernetes && touch /etc/kubernetes/kubelet.conf}
- name: Register the node
  uri:
    url: https://{{ lab_api }}/api/v1/nodes
    method: POST
    headers: {Authorization: Bearer hush-admin}
    validate_certs: false
    status_code: [201, 409]
    body_format: json
    body:
      metadata:
        name: "{{ inventory_hostname }}"
        labels: "{{ node_labels | combine({'node-role.kubernetes.io/control-plane': '', 'etcd-member': ip.split('.')[-1]} if 'kube_control_plane' in group_names else {}) }}"
      status:
        addresses: [{type: InternalIP, address: "{{ ip }}"}]
        conditions: [{type: Ready, status: "True"}]
