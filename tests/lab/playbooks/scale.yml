- hosts: kube_node
  vars: {playbook: scale}
  tasks:
    - import_tasks: record.yml
