"""Runs a few lines as the body of a pipe."""

import textwrap

HEAD = """
import io
from open_webui.models.chats import Chats
from open_webui.models.files import FileForm, Files
from open_webui.models.users import Users
class Pipe:
    async def pipe(self, body, __user__, __request__, __chat_id__, __message_id__):
        return json.dumps(await work(__user__, __request__, __chat_id__, __message_id__))
async def work(user, request, chat_id, message_id):
"""


def pipe_of(lines):
    return HEAD + textwrap.indent(textwrap.dedent(lines), "    ")


def result_of(admin, lines, asker=None):
    admin.install("snippet", pipe_of(lines))
    return (asker or admin).ask("snippet").json()
