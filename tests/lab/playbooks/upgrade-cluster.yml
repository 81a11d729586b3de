- {import_playbook: playbooks/facts.yml, tags: always}
- hosts: k8s_cluster
  vars: {playbook: upgrade-cluster}
  tasks:
    - import_tasks: record.yml
    - import_tasks: certificate-key.yml
