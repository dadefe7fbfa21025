"""The services of one running Penstock."""

from dataclasses import dataclass

from app.services.accounts import Accounts
from app.services.announcements import Announcer
from app.services.catalog import Catalog
from app.services.chat_records import ChatRecords
from app.services.chats import Chats
from app.services.connections import Connections
from app.services.exchanges import Exchanges
from app.services.files import Files
from app.services.installs import Installs
from app.services.ledger import Ledger
from app.services.model_settings import ModelSettings
from app.services.plugin_folder import PluginFolder
from app.services.plugin_host import PluginHost
from app.services.plugin_request import PluginApp
from app.services.plugins import Plugins
from app.services.shares import Shares
from app.services.snapshot import Snapshots
from app.services.team import Team
from app.services.turns import Turns
from app.services.valves import Valves
from app.settings import Settings
from app.store.database import Database
from app.store.vault import Vault


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    snapshots: Snapshots
    host: PluginHost
    announcer: Announcer
    accounts: Accounts
    plugins: Plugins
    valves: Valves
    catalog: Catalog
    models: ModelSettings
    connections: Connections
    files: Files
    chats: Chats
    exchanges: Exchanges
    turns: Turns
    installs: Installs
    plugin_app: PluginApp
    chat_records: ChatRecords
    vault: Vault
    team: Team
    shares: Shares
    ledger: Ledger
    folder: PluginFolder
