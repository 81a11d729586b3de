- name: Record the run
  tags: always
  shell:
    cmd: cat >>/var/lib/runs; test ! -e /etc/broken || { echo "no room for $(cat /etc/broken)" >&2; exit 1; }
    stdin: >-
      {{ {'playbook': playbook, 'hosts': ansible_play_hosts_all, 'control': groups.kube_control_plane, 'tags': ansible_run_tags,
          'version': kube_version | d(''), 'labels': node_labels | d({}), 'first': hostvars[groups.kube_control_plane[0]].learnt,
          'secret': cinder_application_credential_secret | d(''), 'own': own | d(''), 'node': node | d(''),
          'ca': lookup('file', cinder_cacert)[:10] if cinder_cacert | d('') else '', 'reset': reset_nodes | d(true),
          'upstream': upstream_dns_servers | d([]), 'drain': drain_timeout | d('360s')} | to_json }}
