- {import_playbook: playbooks/facts.yml, tags: always}
- hosts: k8s_cluster
  vars: {playbook: reset}
  tasks:
    - import_tasks: record.yml
    - {name: Reset the node, raw: rm -f /etc/kubernetes/kubelet.conf}
