"""`penstock reset-password` and `penstock sign-in-link`, for somebody who cannot sign in."""

import click

from app.accounts import NewPassword, Team
from app.base.forms import checked
from app.base.wiring import lookup
from app.cli.opening import opened, settings_of_site
from app.settings import Settings


@click.command("reset-password")
@click.argument("email")
@click.password_option(prompt="New password", help="Asked for if left out.")
def reset_password(email: str, password: str) -> None:
    """Set an account's password, end its sign-ins, and let it in again."""
    with opened(settings_of_site()) as app:
        user = lookup(app, Team).recover(email, checked(NewPassword, {"password": password}))
    if lookup(app, Settings).enable_password_auth:
        click.echo(f"{user.name} can sign in with the new password.")
    else:
        click.echo(f"It is set, but ENABLE_PASSWORD_AUTH is off. To get in, run: penstock sign-in-link {user.email}")


@click.command("sign-in-link")
@click.argument("email")
def sign_in_link(email: str) -> None:
    """Print a link that lets an account in once, also while passwords are off or the provider is down."""
    with opened(settings_of_site()) as app:
        token = lookup(app, Team).recovery_link(email)
    address = lookup(app, Settings).webui_url.rstrip("/") or "http://localhost:8080"
    click.echo(f"This works once, within a day: {address}/join/{token}")
