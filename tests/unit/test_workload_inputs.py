"""Containers and compose files, as Docker's users write them."""

import base64
import json

import pytest
from pydantic import ValidationError

from rackwright.addons.swarm import interpolation
from rackwright.addons.swarm.compose import ComposeStack
from rackwright.addons.swarm.containers import Container


def request(**settings):
    container = Container(host="a", image="nginx", **settings)
    return json.loads(container.request("o", "a.test", "n", "10.0.0.2", "/hosts", container.variables))


@pytest.mark.parametrize(
    ("typed", "bindings"),
    [
        ("80", {"80/tcp": ("", "")}),
        ("8080:80/UDP", {"80/udp": ("", "8080")}),
        ("127.0.0.1::80", {"80/tcp": ("127.0.0.1", "")}),
        ("[::1]:8080:80", {"80/tcp": ("::1", "8080")}),
        ("::1:8080:80", {"80/tcp": ("::1", "8080")}),
        ("90-91:80-81", {"80/tcp": ("", "90"), "81/tcp": ("", "91")}),
        ("8000-9000:80", {"80/tcp": ("", "8000-9000")}),
        (
            {"target": 80, "published": "8080", "host_ip": "10.0.0.1", "mode": "host"},
            {"80/tcp": ("10.0.0.1", "8080")},
        ),
    ],
    ids=str,
)
def test_a_port_means_what_it_means_to_compose(typed, bindings):
    found = request(ports=[typed])["HostConfig"]["PortBindings"]
    assert {port: (each["HostIp"], each["HostPort"]) for port, (each,) in found.items()} == bindings


def test_ranges_of_different_lengths_are_refused():
    with pytest.raises(ValidationError, match="as many ports"):
        request(ports="90-92:80-81")


def test_a_volume_may_have_the_long_syntax():
    volume = {"type": "volume", "source": "data", "target": "/data", "read_only": True}
    assert request(volumes=[volume])["HostConfig"]["Binds"][1:] == ["data:/data:ro"]


def test_a_containers_variables_may_have_dots_and_come_from_an_env_file(tmp_path):
    (file := tmp_path / "search.env").write_text("# one node\r\ndiscovery.type=single-node\r\n\r\nA=b=c\r\n")
    assert request(environment={"file": str(file)})["Env"] == ["A=b=c", "discovery.type=single-node"]
    file.write_text('A="b"')
    with pytest.raises(ValidationError, match="has quotes"):
        request(environment={"file": str(file)})


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("$SET.${SET}", "x.x"),
        ("${EMPTY:-a}${EMPTY-b}${UNSET-c}", "ac"),
        ("${SET:+a}${EMPTY:+b}${EMPTY+c}", "ac"),
        ("$$SET", "$SET"),
        ("${UNSET:-${SET}}", None),
    ],
)
def test_variables_are_filled_in_as_docker_does(text, result):
    assert interpolation.filled(text, {"SET": "x", "EMPTY": ""}) == result


def stack(folder, service, top="", **settings):
    (folder / "compose.yml").write_text(f"services:\n  web: {{{service}}}\n{top}")
    return ComposeStack(compose={"file": str(folder / "compose.yml")}, **settings)


def test_a_file_whose_path_has_a_variable_travels_with_the_stack(tmp_path):
    for name in "prod.env", "x.conf":
        (tmp_path / name).write_text(name)
    configs = "configs: {x: {file: '${CONF:-./x.conf}'}}"
    found = stack(tmp_path, "image: a, env_file: '${STAGE}.env'", configs, environment={"STAGE": "prod"})
    assert {path: base64.b64decode(text) for path, text in found.attachments.items()} == {
        "prod.env": b"prod.env",
        "x.conf": b"x.conf",
    }


def test_a_dot_env_file_is_pointed_out_only_if_it_would_matter(tmp_path):
    (tmp_path / ".env").write_text("TAG=1.29")
    service = "image: 'nginx:${TAG:-latest}'"
    assert stack(tmp_path, service).unread_dot_env == tmp_path / ".env"
    reading = stack(tmp_path, service, environment={"file": str(tmp_path / ".env")})
    assert (reading.variables, reading.unread_dot_env) == ({"TAG": "1.29"}, None)


@pytest.mark.parametrize(
    ("service", "top", "cause"),
    [
        ("image: a, env_file: [{path: a.env, required: false}]", "", "must be a plain path"),
        ("image: a, depends_on: {db: {condition: service_started}}", "", "must be a list"),
        ("build: .", "", "Give web an image"),
        ("image: a", "name: shop", "top-level name"),
        ("image: a, env_file: '${A:-${B:-c}}'", "", "Give that file in files"),
    ],
)
def test_what_only_compose_takes_is_refused(tmp_path, service, top, cause):
    with pytest.raises(ValidationError, match=cause):
        stack(tmp_path, service, top)
