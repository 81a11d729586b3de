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
    - {name: Reset the node, raw: "true", when: reset_nodes | d(true)}
