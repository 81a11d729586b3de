{#- Renders this minion's certificate from the file_tree pillar, and reloads the units that use it. #}
{%- set folder = "/etc/ssl/minion" %}
{%- set pending = folder ~ "/.reload" %}
{%- if "cert.pem" in pillar %}
{%- set files = {
  "cert.pem": ["cert.pem"],
  "chain.pem": ["chain.pem"],
  "fullchain.pem": ["cert.pem", "chain.pem"],
  "privkey.pem": ["privkey.pem"],
} %}
ssl-folder:
  file.directory:
    - name: {{ folder }}
    - mode: "0755"
    - makedirs: true

{%- for name, parts in files.items() %}
ssl-{{ name }}:
  file.managed:
    - name: {{ folder }}/{{ name }}
    - contents_pillar: {{ parts | tojson }}
    - mode: "{{ '0600' if name == 'privkey.pem' else '0644' }}"
    - show_changes: false
    - require: [{file: ssl-folder}]
    - onchanges_in: [{file: ssl-changed}]
{%- endfor %}

{#- The mark outlasts a reload that fails, so the next run tries again. #}
ssl-changed:
  file.touch:
    - name: {{ pending }}

ssl-reload:
  cmd.run:
    - name: 'for unit in $UNITS; do ! systemctl is-active -q "$unit" || systemctl reload-or-restart "$unit" || exit; done; rm {{ pending }}'
    - shell: /bin/sh
    - env: {UNITS: {{ pillar.get("ssl_reload", "") | tojson }}}
    - onlyif: test -e {{ pending }}
    - require: [{file: ssl-changed}]
{%- else %}
ssl-none:
  test.nop: []
{%- endif %}
