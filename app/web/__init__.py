from flask import Blueprint, Flask


def new_flask():
    return Flask("app")


def register(app):
    app.add_url_rule("/login", "accounts.sign_in", lambda: "")
