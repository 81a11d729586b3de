- hosts: kube_control_plane[0]
  tasks:
    - {name: Upload the certificates, set_fact: {kubeadm_certificate_key: uploaded}}
- hosts: kube_node
  vars: {playbook: scale}
  tasks:
    - import_tasks: record.yml
    - import_tasks: certificate-key.yml
    - import_tasks: register.yml
