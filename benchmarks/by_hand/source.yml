- get_url: {url: "{{ key }}", dest: "/etc/apt/keyrings/{{ source }}.asc"}
- copy:
    content: "deb [signed-by=/etc/apt/keyrings/{{ source }}.asc] {{ line }}\n"
    dest: /etc/apt/sources.list.d/{{ source }}.list
