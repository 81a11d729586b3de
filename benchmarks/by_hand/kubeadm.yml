# The steps of kubeadm.sh. The apt module would first have to install python3-apt.
- hosts: all
  vars:
    url: https://pkgs.k8s.io/core:/stable:/v{{ version.rpartition('.')[0] }}/deb
  tasks:
    - import_tasks: source.yml
      vars:
        source: docker
        key: https://download.docker.com/linux/debian/gpg
        line: https://download.docker.com/linux/debian bookworm stable
    - import_tasks: source.yml
      vars: {source: kubernetes, key: "{{ url }}/Release.key", line: "{{ url }}/ /"}
    - shell: apt-get update -qq && apt-get install -yqq --no-install-recommends containerd.io {% for p in ['kubeadm', 'kubelet', 'kubectl'] %}'{{ p }}={{ version }}-*' {% endfor %}
      environment: {DEBIAN_FRONTEND: noninteractive}
    - command: sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
    - shell: kubeadm config images list --kubernetes-version {{ version }} | grep '/pause:'
      register: pause
    - copy:
        content: "{{ lookup('file', folder + '/containerd.toml') | replace('@PAUSE@', pause.stdout) }}"
        dest: /etc/containerd/config.toml
    - systemd: {name: containerd, state: restarted}

- hosts: control-1
  tasks:
    - copy: {src: "{{ folder }}/{{ item }}", dest: /root/}
      loop: [kubeadm.yaml, flannel.yaml]
    - command: kubeadm init --config /root/kubeadm.yaml
    - command: kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f /root/flannel.yaml
    - command: kubeadm token create --print-join-command
      register: invitation

- hosts: general-*
  tasks:
    - command: "{{ hostvars['control-1'].invitation.stdout }}"

- hosts: control-1
  tasks:
    - command: kubectl --kubeconfig /etc/kubernetes/admin.conf wait --for condition=Ready --timeout 300s node --all
