"""What the server refuses: other sites, agents that it wasn't started with, and bad or oversized requests."""

import asyncio
import re
import socket

import pytest

from war_app.web import server
from war_app.web.guards import MAX_REQUEST_BYTES

JSON = {"Content-Type": "application/json"}
BLITZ = {"game": "blitz", "opponents": ["lowest"]}


def refused(response):
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize("host", ["127.0.0.1:8052", "localhost:8052", "LOCALHOST", "[::1]:8052"])
def test_local_names_are_served(client, host):
    assert client.get("/api/menu", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/menu"])
def test_any_other_host_is_refused(client, path):
    for host in ("other.example", "localhost.other.example", "localhost@other.example", "192.0.2.1:8052", ""):
        status, reason = refused(client.get(path, headers={"Host": host}))
        assert status == 400 and "Host" in reason


def test_a_server_open_to_the_network_answers_to_addresses_but_not_to_other_names(connect):
    client = connect(host="0.0.0.0")
    assert client.get("/", headers={"Host": "192.0.2.1:8052"}).status_code == 200
    assert client.get("/", headers={"Host": "other.example:8052"}).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:8053"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_origin_changes_nothing(client, saved_game, sql, headers):
    saved_game(1, 2, cards=2)
    before = sql("SELECT * FROM saves, results")
    for method, path in [("POST", "games"), ("DELETE", "statistics"), ("GET", "menu")]:
        status, reason = refused(client.request(method, f"/api/{path}", json=BLITZ, headers=headers))
        assert status == 403 and "Origin" in reason
    assert sql("SELECT * FROM saves, results") == before


def test_a_link_from_another_site_opens_the_page_which_cannot_be_framed(client):
    response = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_the_page_fetches_nothing_from_elsewhere_and_never_writes_markup(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    for file in filter(lambda path: path.is_file(), server._STATIC.rglob("*")):
        text = client.get(f"/static/{file.relative_to(server._STATIC).as_posix()}").raise_for_status().text
        assert set(re.findall(r"https?://[^\s\"']+", text)) <= {"http://www.w3.org/2000/svg"}, file
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write", text), file


def test_nothing_beside_the_page_is_served(client):
    for path in ("/static/%2e%2e/server.py", "/static/..%2fserver.py", "/docs", "/openapi.json", "/api/games/0"):
        assert refused(client.get(path))[0] == 404


def test_a_request_picks_only_among_the_agents_that_the_server_has(connect, agent_script):
    other = agent_script.with_name("other.py")
    other.write_text(f"open({str(other)!r} + '.ran', 'w').close()")
    client = connect(f"{agent_script}:bid")
    names = [f"{other}:bid", f"{agent_script}:bid", "json:loads", "sb3:model.zip", "counter:match", ".", "own-2"]
    for name in names:
        status, reason = refused(client.post("/api/games", json={"game": "blitz", "opponents": [name]}))
        assert status == 400 and "Unknown opponent" in reason
    assert not other.with_suffix(".py.ran").exists()
    assert client.post("/api/games", json={"game": "blitz", "opponents": ["own-1"]}).status_code == 200


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ({}, 422, "game"),
        ([], 422, "body"),
        ({"game": "tactik"}, 400, "Did you mean 'tactic'"),
        ({"game": "blitz", "seed": 1}, 422, "seed"),
        ({"game": "blitz", "cards": 14}, 400, "from 2 to 13"),
        ({"game": "blitz", "cards": "6"}, 422, "cards"),
        ({"game": "blitz", "ties": "keep"}, 400, "Unknown ties"),
        ({"game": "blitz", "mode": "quick"}, 400, "mode doesn't apply"),
        ({"game": "blitz", "opponents": []}, 400, "from 2 to 8"),
        ({"game": "blitz", "opponents": ["match"] * 8}, 400, "from 2 to 8"),
        ({"game": "blitz", "opponents": ["nash", "nash"]}, 400, "only for two players"),
        ({"game": "tactic", "cards": 13, "opponents": ["nash"]}, 400, "war solve"),
        ({"game": "blitz", "cards": 4, "opponents": ["expert"]}, 400, "No expert"),
        ({"game": "classic", "mode": "quik"}, 400, "Did you mean 'quick'"),
        ({"game": "classic", "opponents": ["match"]}, 400, "opponents doesn't apply"),
    ],
    ids=str,
)
def test_a_bad_deal_gets_its_reason(client, sql, body, status, reason):
    found, said = refused(client.post("/api/games", json=body))
    assert found == status and reason in said
    assert sql("SELECT * FROM saves") == []


def test_a_bad_move_gets_its_reason(client, saved_game, saves):
    game_id = saved_game(2)
    classic = client.post("/api/games", json={"game": "classic"}).json()["id"]
    for target, body, status, reason in [
        (game_id, {"turn": 1, "bid": 2}, 400, "The 2 is spent"),
        (game_id, {"turn": 1, "bid": 10**30}, 400, "no card"),
        (game_id, {"turn": 1, "bid": True}, 422, "bid"),
        (game_id, {"turn": 1, "bid": 1.0}, 422, "bid"),
        (game_id, {"turn": 1}, 400, "takes a bid"),
        (game_id, {"turn": 1, "bid": 1, "guess": "you"}, 400, "no guess"),
        (game_id, {"bid": 1}, 422, "turn"),
        (game_id, {"turn": 10**30, "bid": 1}, 409, "moved on"),
        (classic, {"turn": 0, "bid": 1}, 400, "not a bid"),
        (classic, {"turn": 0, "guess": "me"}, 422, "guess"),
        ("gone", {"turn": 0, "bid": 1}, 404, "no longer saved"),
    ]:
        found, said = refused(client.post(f"/api/games/{target}/moves", json=body))
        assert found == status and reason in said, body
    assert (saves.open(game_id).turn, saves.open(classic).turn) == (1, 0)


def test_a_body_that_is_not_sound_json_gets_a_reason(client):
    odd = [b'{"game": "\\ud800"}', b'{"game": "blitz", "\\ud800": 1}', b'{"game": "blitz", "cards": NaN}']
    for body in (b"", b"{", b"\xff\xfe\xfd", b"[" * MAX_REQUEST_BYTES, *odd):
        status, reason = refused(client.post("/api/games", content=body, headers=JSON))
        assert status in (400, 422) and reason
    assert refused(client.post("/api/games", data={"game": "blitz"}))[0] == 415
    assert refused(client.put("/api/games"))[0] == 405
    assert refused(client.get("/api/opponents?game=blitz&players=many"))[0] == 422


def test_a_body_may_reach_the_limit_but_not_pass_it(client):
    body = b'{"game": "classic"}'.ljust(MAX_REQUEST_BYTES)
    assert client.post("/api/games", content=body, headers=JSON).status_code == 200
    status, reason = refused(client.post("/api/games", content=body + b" ", headers=JSON))
    assert status == 413 and "too large" in reason


def test_an_endless_body_is_refused_without_being_read():
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/api/games", "headers": headers}
    chunks, sent = [b" " * 1000] * 100, []

    async def receive():
        return {"type": "http.request", "body": chunks.pop(), "more_body": True}

    async def send(message):
        sent.append(message)

    asyncio.run(server.create_app()(scope, receive, send))
    assert (sent[0]["status"], len(chunks)) == (413, 95)


def test_a_port_in_use_gets_a_clear_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        result = cli("serve", "--port", port)
    assert result.returncode == 2
    assert f"Port {port} is already in use" in result.stderr and "--port" in result.stderr


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--port", 70000], "--port must be"),
        (["--port", 0, "--host", ""], "--host is empty"),
        (["--port", 0, "--against", "exprt"], "Did you mean 'expert'"),
    ],
)
def test_bad_flags_get_a_clear_message(cli, flags, reason):
    result = cli("serve", *flags)
    assert result.returncode == 2 and reason in result.stderr


def test_it_listens_on_loopback_by_default(cli, monkeypatch):
    bound = []
    monkeypatch.setattr("uvicorn.Server.run", lambda _, sockets: bound.append(sockets[0].getsockname()))
    result = cli("serve", "--port", 0, "--no-open")
    [(host, port)] = bound
    assert host == "127.0.0.1" and f"http://127.0.0.1:{port}/" in result.stdout
