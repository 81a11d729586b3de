- hosts: kube_control_plane[0]
  vars: {playbook: remove-node}
  tasks:
    - assert: {that: [skip_confirmation is true, "node in groups.k8s_cluster", "node != groups.kube_control_plane[0]"]}
    - set_fact: {learnt: "{{ ip }}"}
    - import_tasks: record.yml
    - name: Delete the node
      command: /opt/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf delete node --ignore-not-found {{ node }}
- hosts: "{{ node }}"
  tasks:
    - {name: Learn a fact, set_fact: {main_access_ip: "{{ ip }}"}, when: reset_nodes | d(true)}
    - {name: Find its etcd member, assert: {that: main_access_ip == ip}, when: "'etcd' in group_names"}
    - {name: Reset the node, raw: rm -f /etc/kubernetes/kubelet.conf, when: reset_nodes | d(true)}
