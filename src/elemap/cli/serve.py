"""`elemap serve`."""

import ipaddress
import socket
from contextlib import suppress

import click

from elemap.cli.inputs import open_database
from elemap.cli.options import db_option
from elemap.runtime.progress import notes


@click.command(short_help="Search, match, recommend and map in a browser.")
@db_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8000,
    show_default=True,
    help="The port to listen on. 0 takes a free one.",
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. 0.0.0.0 lets in everyone on the network.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A name under which browsers reach this machine. Repeat it for more.",
)
def serve(db: str | None, port: int, host: str, allow_host: tuple[str, ...]) -> None:
    """Offer search, match, recommend and the map as a web page, with a JSON API.

    \b
    Examples:
      elemap serve
      elemap serve --db group.parquet --host 0.0.0.0 --allow-host lab.example.org
    """
    from elemap.web.app import create_app
    from elemap.web.server import listen, server_for

    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        bound, names = ipaddress.ip_address(address), [host, *allow_host]
        if not bound.is_loopback:
            names.append(socket.gethostname())
            notes.warning("There is no login: whoever reaches this port can read the database.")
        database = open_database(db)
        app = create_app(database, names)
        shown = socket.gethostname() if bound.is_unspecified else host
        where = f"[{shown}]" if ":" in shown else shown
        notes.info("Serving %s at http://%s:%d (Ctrl+C stops).", database.name, where, port)
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])
