"""Logs that real nginx, Apache and Caddy write give the pages that were clicked."""

import http.client
import os
import tempfile
from pathlib import Path

import pytest

from tests.support.logs import read
from tests.support.needs import program
from tests.support.processes import free_port, running, wait_for

AGENTS = {"ann": 'Mozilla/5.0 (X11) "quoted" \\', "bob": "Mozilla/5.0 (Macintosh) caf\xc3\xa9"}
ADDRESSES = {"ann": "203.0.113.7", "bob": "2001:db8::7"}

# The user, the request, further headers, and the page if it is a click.
VISITS = [
    ("ann", "GET /?utm_source=x", {}, "/"),
    ("ann", "GET /style.css", {}, None),
    ("bob", "GET /caf%C3%A9.html", {}, "/café.html"),
    ("ann", "GET /shop", {}, None),
    ("ann", "GET /shop/", {}, "/shop/"),
    ("bob", "HEAD /cart.html", {}, None),
    ("bob", "GET /missing", {}, None),
    ("bob", 'GET /cart.html?q="a"\\', {"Referer": 'http://x/" "'}, "/cart.html"),
    ("ann", "GET /shop/", {"User-Agent": "Googlebot/2.1"}, None),
    ("ann", "GET /cart.html", {"If-None-Match": "*"}, "/cart.html"),
    ("bob", "GET /shop/", {"Sec-Purpose": "prefetch"}, "prefetched"),
]

NGINX_FORMAT = r"""log_format own '$msec $host $remote_addr [$http_x_forwarded_for] $status '
    '"$request" "$http_user_agent" $cookie_uid "$http_sec_purpose"';"""
APACHE_FORMAT = (
    r'LogFormat "%{%Y-%m-%d %T %z}t %V %a \"%{X-Forwarded-For}i\" %>s \"%r\" \"%{User-Agent}i\"'
    r' %{uid}C %{Sec-Purpose}i" own'
)


def nginx(folder, port):
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{
          {" ".join(f"{name}_temp_path {folder}/{name};" for name in temporary)}
          {NGINX_FORMAT}
          log_format json escape=json '{{"time":"$time_iso8601","remote_addr":"$remote_addr",'
            '"host":"$host","request":"$request","status":$status,"cookie":"$http_cookie",'
            '"http_user_agent":"$http_user_agent","xff":"$http_x_forwarded_for",'
            '"purpose":"$http_sec_purpose"}}';
          access_log {folder}/combined.log combined;
          access_log {folder}/own.log own;
          access_log {folder}/json.log json;
          server {{ listen 127.0.0.1:{port}; root {folder}/site; }}
        }}""")
    command = [program("nginx"), "-p", folder, "-c", folder / "conf", "-e", "stderr"]
    return command, {"combined.log": None, "own.log": NGINX_FORMAT, "json.log": None}


def apache(folder, port):
    modules = ("mpm_event", "authz_core", "dir")
    lines = [f"LoadModule {m}_module /usr/lib/apache2/modules/mod_{m}.so" for m in modules]
    lines += [f"Listen 127.0.0.1:{port}", "ServerName shop.example", f"PidFile {folder}/pid"]
    lines += [f"DocumentRoot {folder}/site", f"ErrorLog {folder}/errors", APACHE_FORMAT]
    lines += ["User nobody", "Group nogroup"] * (os.geteuid() == 0)
    combined = r"%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
    lines += [f'CustomLog {folder}/combined.log "%v:%p {combined}"']
    (folder / "conf").write_text("\n".join([*lines, f"CustomLog {folder}/own.log own\n"]))
    command = [program("apache2"), "-d", folder, "-f", folder / "conf", "-DFOREGROUND"]
    return command, {"combined.log": None, "own.log": APACHE_FORMAT}


def caddy(folder, port):
    (folder / "conf").write_text(
        "{\nadmin off\nauto_https off\nservers {\nlog_credentials\n}\n}\n"
        f"http://:{port} {{\nbind 127.0.0.1\nroot * {folder}/site\nfile_server\n"
        f"log {{\noutput file {folder}/json.log\n}}\n}}\n"
    )
    command = [program("caddy"), "run", "--adapter", "caddyfile", "--config", folder / "conf"]
    return command, {"json.log": None}


@pytest.fixture
def folder():
    """Apache's workers are another user, who cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        (Path(name) / "site/shop").mkdir(parents=True)
        for page in ("index.html", "style.css", "café.html", "cart.html", "shop/index.html"):
            (Path(name) / "site" / page).write_text("a page")
        yield Path(name)


def visit(port, user, request, more):
    headers = {"Host": "shop.example", "User-Agent": AGENTS[user], "Cookie": f"a=1; uid={user}"}
    headers["X-Forwarded-For"] = f"198.51.100.9, {ADDRESSES[user]}"
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(*request.split(" "), headers=headers | more)
    connection.getresponse().read()
    connection.close()


@pytest.mark.parametrize("server", [nginx, apache, caddy])
def test_a_real_server(server, folder):
    port = free_port()
    command, logs = server(folder, port)
    home = {"PATH": os.environ["PATH"], "HOME": str(folder)}

    def logged(name):
        return [line for line in (folder / name).read_bytes().splitlines() if b"HTTP/" in line]

    with running(command, folder / "output", port, env=home):
        for count, (user, request, more, _) in enumerate(VISITS, 1):
            visit(port, user, request, more)
            wait_for(lambda count=count: all(len(logged(name)) == count for name in logs))

    clicked = [(user, page) for user, _, _, page in VISITS[:-1] if page]
    agents = {user: agent.encode("latin-1").decode() for user, agent in AGENTS.items()}
    for name, log_format in logs.items():

        def trail(name=name, log_format=log_format, **settings):
            clicks, _ = read(*logged(name), log_format=log_format, **settings)
            return [(click.user, click.page) for click in clicks]

        if name == "combined.log":  # It has no place for a cookie, a proxy or a purpose.
            everything = [*clicked, ("bob", "/shop/")]
            assert trail() == [(f"127.0.0.1 {agents[user]}", page) for user, page in everything]
        else:
            assert trail(user_cookie="uid") == clicked
            assert trail(trusted_proxies=["127.0.0.1"]) == [
                (f"{ADDRESSES[user]} {agents[user]}", page) for user, page in clicked
            ]
