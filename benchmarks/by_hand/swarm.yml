# The steps of swarm.sh. The apt module would first have to install python3-apt.
- hosts: all
  tasks:
    - import_tasks: source.yml
      vars:
        source: docker
        key: https://download.docker.com/linux/debian/gpg
        line: https://download.docker.com/linux/debian bookworm stable
    - shell: apt-get update -qq && apt-get install -yqq --no-install-recommends docker-ce docker-ce-cli
      environment: {DEBIAN_FRONTEND: noninteractive}
    - systemd: {name: docker, state: started}

- hosts: control-1
  tasks:
    - command: docker swarm init --advertise-addr eth0
    - shell: docker swarm join-token {{ item }} | grep 'docker swarm join'
      loop: [manager, worker]
      register: invitations

- hosts: all:!control-1
  tasks:
    - command: "{{ hostvars['control-1'].invitations.results[0].stdout }}"
      when: inventory_hostname is match('control')
      throttle: 1
    - command: "{{ hostvars['control-1'].invitations.results[1].stdout }}"
      when: inventory_hostname is match('general')
