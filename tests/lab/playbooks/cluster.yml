- {import_playbook: playbooks/facts.yml, tags: always}
- hosts: kube_control_plane
  vars: {playbook: cluster}
  tasks:
    - import_tasks: record.yml
    - {name: See whether this node has joined, stat: {path: /etc/kubernetes/admin.conf}, register: joined}
    - set_fact: {is_member: "{{ joined.stat.exists }}"}
    - name: Refuse a new member while etcd has a dead one
      when: not is_member
      uri:
        url: https://{{ lab_api }}/api/v1/nodes?labelSelector=etcd-member
        headers: {Authorization: Bearer hush-admin}
        validate_certs: false
      register: voters
      failed_when: voters.json['items'] | rejectattr('status.conditions.0.status', '==', 'True') | length > 0
    - import_tasks: register.yml
    - name: Refuse to found a second cluster
      assert: {that: "hostvars[groups.kube_control_plane[0]].is_member or not is_member"}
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
    - {name: Install etcdctl, copy: {src: etcdctl.sh, dest: /opt/bin/, mode: "0755"}}
    - name: Wait until the Ready control nodes are as many as the inventory's
      when: is_member
      run_once: true
      command: /opt/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes -o name -l node-role.kubernetes.io/control-plane
      register: listed
      retries: "{{ control_plane_node_become_ready_tries | d(1) }}"
      until: listed.stdout_lines | length == groups.kube_control_plane | length
