- hosts: k8s_cluster
  tasks:
    - name: Give Flatcar a Python
      raw: mkdir -p /opt/bin && ln -sf /usr/bin/python3 /opt/bin/python
      when: bin_dir is defined
    - name: Learn a fact
      set_fact: {cacheable: true, learnt: "{{ ip }}", main_access_ip: "{{ ip }}"}
