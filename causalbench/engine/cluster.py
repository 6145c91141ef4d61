"""Starting a private Ray cluster that contacts nothing, or joining somebody else's."""

import contextlib
import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from causalbench.engine.worker import ONE_THREAD
from causalbench.errors import InputError, describe
from causalbench.notices import flag

# Under `uv run`, Ray would otherwise upload the current folder and build a second environment in the copy.
_SAME_ENVIRONMENT = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_MULTI_NODE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
_OBJECT_STORE_BYTES = 512 * 2**20
_CONNECT_SECONDS = 4


@contextlib.contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextlib.contextmanager
def _own_sigterm_handler() -> Iterator[None]:
    """Put back the handler that starting Ray replaces."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextlib.contextmanager
def loopback_settings() -> Iterator[Path]:
    """The settings that keep a cluster on this machine, and a private folder for it.

    Without them Ray finds its address through a public DNS server, listens on every interface, and posts a
    "statistics disabled" report. Start the cluster's processes under `private_home` as well.
    """
    # Socket paths are limited to about 105 bytes, so a long temporary folder will not do.
    parent = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) <= 20 or os.name == "nt" else "/tmp"
    settings = _SAME_ENVIRONMENT | {
        _MULTI_NODE: "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    multi_node = os.environ.get(_MULTI_NODE, str(sys.platform == "linux")).lower() in ("1", "true")
    with _environment(settings):
        from ray._private import ray_constants
        from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

        # Ray reads this setting once, on import, and caches its token; the caller may have imported it already.
        ray_constants.ENABLE_RAY_CLUSTER = False
        AuthenticationTokenLoader.instance().reset_cache()
        try:
            with tempfile.TemporaryDirectory(prefix="cb", dir=parent, ignore_cleanup_errors=True) as folder:
                yield Path(folder)
        finally:
            ray_constants.ENABLE_RAY_CLUSTER = multi_node
            AuthenticationTokenLoader.instance().reset_cache()


@contextlib.contextmanager
def private_home(folder: Path) -> Iterator[None]:
    """Ray queries the cloud metadata addresses, statistics on or off, unless this file is in the home folder."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    with _environment(home_settings(str(folder))):
        yield


def home_settings(home: str) -> dict[str, str]:
    return {"USERPROFILE" if os.name == "nt" else "HOME": home}


@contextlib.contextmanager
def private_cluster(cpus: int, gpus: int) -> Iterator[str]:
    """Run a cluster for as long as the context lasts. Gives the real home folder, which workers must put back."""
    home = str(Path.home())
    with loopback_settings() as folder, contextlib.ExitStack() as cleanup:
        import ray

        from causalbench.engine.janitor import janitor

        started = cleanup.enter_context(janitor(folder))
        try:
            try:
                with private_home(folder), _environment(ONE_THREAD), _own_sigterm_handler():
                    ray.init(
                        address="local",
                        num_cpus=cpus,
                        num_gpus=gpus,
                        object_store_memory=_OBJECT_STORE_BYTES,
                        include_dashboard=False,
                        logging_level=logging.ERROR,
                        _node_ip_address="127.0.0.1",
                        _temp_dir=str(folder),
                    )
            except Exception as error:  # Ray raises a plain Exception when its processes do not come up.
                raise InputError(
                    f"Ray could not start ({describe(error)}); {flag('workers', 0)} runs without it"
                ) from error
            started()
            yield home
        finally:
            ray.shutdown()


@contextlib.contextmanager
def joined_cluster(address: str | None) -> Iterator[int]:
    """Join the cluster at `address`, unless the caller has joined one already. Gives its number of GPUs."""
    with _environment(_SAME_ENVIRONMENT), contextlib.ExitStack() as cleanup:
        if address == "auto":
            address = os.environ.get("RAY_ADDRESS") or address
        if address and address != "auto":
            _require_ray_at(address)
        import ray

        if ray.util.client.ray.is_connected():
            raise _no_client()
        if not ray.is_initialized():
            cleanup.callback(ray.shutdown)
            try:
                with _own_sigterm_handler():
                    ray.init(address=address, logging_level=logging.ERROR)
            except ray.exceptions.AuthenticationError:
                raise InputError(
                    f"the cluster at {address} needs its token; set RAY_AUTH_TOKEN to the output of "
                    "`ray get-auth-token` on the head node, or RAY_AUTH_MODE=disabled if it has none"
                ) from None
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise InputError(f"could not join the cluster at {address}: {describe(error)}") from None
        yield int(ray.cluster_resources().get("GPU", 0))


def _no_client() -> InputError:
    return InputError(
        "causalbench does not work through Ray Client (ray://); run it on one of the cluster's nodes with "
        f"{flag('address', 'auto')}, or send it there with `ray job submit`"
    )


def _require_ray_at(address: str) -> None:
    """Ray itself retries a dead address for minutes, so first see that something there speaks its protocol."""
    if address.startswith("ray://"):
        raise _no_client()
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError
    except ValueError:
        raise InputError(f"{flag('address')} takes HOST:PORT of the cluster's head, or auto, not {address!r}") from None
    # The HTTP/2 preface and an empty settings frame, which a gRPC server answers with its own settings frame.
    greeting, settings_frame = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0", b"\4"
    try:
        with socket.create_connection((parts.hostname, parts.port), timeout=_CONNECT_SECONDS) as connection:
            connection.sendall(greeting)
            if (
                os.environ.get("RAY_USE_TLS", "0").lower() in ("0", "false")
                and connection.recv(9)[3:4] != settings_frame
            ):
                raise ConnectionError("another kind of server is there")
    except OSError as error:
        raise InputError(
            f"no Ray cluster answers at {address} ({error.strerror or error}); "
            f"give the address that `ray start --head` printed, or leave out {flag('address')} to run on this machine"
        ) from None
