- {import_playbook: playbooks/facts.yml, tags: always}
- hosts: kube_control_plane
  vars: {playbook: cluster}
  tasks:
    - import_tasks: record.yml
    - name: Write a kubeconfig
      shell: |
        mkdir -p /etc/kubernetes
        echo '{clusters: [{cluster: {server: "https://127.0.0.1:6443"}}], users: [hush-admin]}' >/etc/kubernetes/admin.conf
