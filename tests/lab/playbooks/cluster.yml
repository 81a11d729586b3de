- {import_playbook: playbooks/facts.yml, tags: always}
- hosts: kube_control_plane
  vars: {playbook: cluster}
  tasks:
    - import_tasks: record.yml
    - import_tasks: register.yml
    - name: Install kubectl, and write a kubeconfig
      shell: |
        mkdir -p /etc/kubernetes/manifests /opt/bin
        test -x /opt/bin/kubectl || { curl -fsSo /opt/bin/kubectl {{ lab_kubectl }} && chmod +x /opt/bin/kubectl; }
        echo '- --advertise-address={{ ip }}' >/etc/kubernetes/manifests/kube-apiserver.yaml
        cat >/etc/kubernetes/admin.conf <<END
        clusters: [{name: own, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}]
        users: [{name: own, user: {token: hush-admin}}]
        contexts: [{name: own, context: {cluster: own, user: own}}]
        current-context: own
        END
