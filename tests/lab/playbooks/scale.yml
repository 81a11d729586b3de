- hosts: kube_node
  vars: {playbook: scale}
  tasks:
    - import_tasks: record.yml
    - import_tasks: register.yml
