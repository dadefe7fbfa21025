"""The site's embedding model: which one is chosen, and asking it. It is a connection's, or it runs on this machine."""

import json
import math
import threading
from collections.abc import Callable
from dataclasses import replace

from msgspec import Struct

from app.accounts import Person
from app.base.signals import Signals
from app.base.snapshot import Snapshot
from app.engine.documents import local_embeddings
from app.engine.documents.workers import WorkerFailed, WorkerPool
from app.engine.json_data import Json
from app.engine.pipeline.model.usage import Charge
from app.engine.pipeline.tracing.privacy import concealed
from app.engine.providers.client import Provider
from app.engine.providers.errors import ProviderError
from app.engine.runtime.packages.needs import Needs
from app.engine.runtime.packages.store import PackageStore
from app.errors import FAULTY_REQUEST, PenstockError, Unavailable
from app.models import Providers
from app.plugins import Installs
from app.settings import Settings
from app.spending import Meter

# The site's settings: the embedder that an admin chose, and the one whose index is complete.
CHOSEN = "embedder"
SERVING = "serving_embedder"
LOCAL = "local"
LOCAL_MEMORY_MB = 4096
# Open WebUI's default is named for its PyTorch weights.
_OPEN_WEBUI_DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"

# Passes texts through a connection's guards. `app/turns` provides it.
Guard = Callable[[Person, Provider, str, list[str]], list[str]]


class Embedder(Struct, frozen=True):
    model: str
    # None for a model on this machine.
    provider: Provider | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.provider.id if self.provider else LOCAL, self.model])

    @property
    def title(self) -> str:
        return f"“{self.model}” on {self.provider.name if self.provider else 'this machine'}"


class Embedders:
    guard: Guard

    def __init__(self, settings: Settings, installs: Installs, meter: Meter, signals: Signals) -> None:
        self._settings, self._installs, self._meter, self._signals = settings, installs, meter, signals
        self._local_workers: WorkerPool | None = None
        self._lock = threading.Lock()

    @property
    def is_set_by_environment(self) -> bool:
        return bool(self._settings.rag_embedding_engine or self._settings.rag_embedding_model)

    def chosen(self, snapshot: Snapshot) -> Embedder | None:
        if self.is_set_by_environment:
            return self._from_environment(snapshot)
        return self.by_key(snapshot, snapshot.site.get(CHOSEN, ""))

    def serving(self, snapshot: Snapshot) -> Embedder | None:
        """After a change, the earlier one serves until the new index is complete."""
        chosen, key = self.chosen(snapshot), snapshot.site.get(SERVING, "")
        return chosen if chosen is None or chosen.key == key else self.by_key(snapshot, key) or chosen

    def in_use(self, snapshot: Snapshot) -> list[Embedder]:
        return list(filter(None, [self.chosen(snapshot), self.serving(snapshot)]))

    def by_key(self, snapshot: Snapshot, key: str) -> Embedder | None:
        where, model = json.loads(key or '["", ""]')
        provider = next((provider for provider in snapshot[Providers] if provider.id == where), None)
        return Embedder(model, provider) if provider or where == LOCAL else None

    def embed(self, person: Person, embedder: Embedder, texts: list[str], seconds: float) -> list[list[float]]:
        try:
            vectors = self._vectors(person, embedder, texts, seconds)
        except (ProviderError, Unavailable) as error:
            if error.status not in FAULTY_REQUEST:
                # A refusal may quote a member's question.
                cause = concealed(str(error), None, frozenset())
                self._tell_admins(person.snapshot, embedder, f"Embeddings with “{embedder.model}”. {cause}")
            raise
        self._tell_admins(person.snapshot, embedder, "")
        return vectors

    def ask(self, person: Person, provider: Provider, body: Json, seconds: float) -> Json:
        """The one way to a provider's embeddings, through its connection's guards."""
        if provider.guard_ids:
            texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
            if not all(isinstance(text, str) for text in texts):
                raise PenstockError("This connection has a guard, which cannot read tokens. Send the input as text.")
            body = body | {"input": self.guard(person, provider, body["model"], texts)}
        charge = Charge(provider.public_id(body["model"]), body["model"], provider, body, is_free=True)
        with self._meter.metered(person, charge):
            answer = provider.embeddings(body, seconds)
            charge.usage, charge.is_free = answer["usage"] if isinstance(answer.get("usage"), dict) else {}, False
        return answer

    def install_local(self, report: Callable[[str], None]) -> None:
        store, needs = self._local_packages(), Needs(local_embeddings.REQUIREMENTS)
        if missing := store.missing(needs):
            if not self._settings.installs_packages:
                raise PenstockError(f"It needs {', '.join(missing)}, and installs are switched off.")
            if warnings := self._installs.install(store, needs, {}, {}, report):
                raise PenstockError(" ".join(warnings))

    def close(self) -> None:
        if self._local_workers:
            self._local_workers.close()

    def _tell_admins(self, snapshot: Snapshot, embedder: Embedder, cause: str) -> None:
        if embedder in self.in_use(snapshot):
            self._signals.service_called.send("embeddings", subject_id=embedder.model, cause=cause)

    def _vectors(self, person: Person, embedder: Embedder, texts: list[str], seconds: float) -> list[list[float]]:
        if embedder.provider is None:
            return self._embed_here(embedder.model, texts, seconds)
        entries = self.ask(person, embedder.provider, {"model": embedder.model, "input": texts}, seconds)["data"]
        try:
            vectors = [list(map(float, entry["embedding"])) for entry in sorted(entries, key=_index_of)]
        except (LookupError, TypeError, ValueError, AttributeError):
            vectors = []
        if len(vectors) != len(texts) or not all(vector and math.isfinite(sum(vector)) for vector in vectors):
            raise embedder.provider.failure("did not send one embedding for each text.")
        return vectors

    def _embed_here(self, model: str, texts: list[str], seconds: float) -> list[list[float]]:
        with self._lock:
            if self._local_workers is None:
                if (store := self._local_packages()).missing(Needs(local_embeddings.REQUIREMENTS)):
                    raise Unavailable("The packages for local embeddings are not installed yet.")
                # One for indexing, and one for searches.
                self._local_workers = WorkerPool(2, store.layers, LOCAL_MEMORY_MB)
        try:
            arguments = model, texts, self._settings.offline_mode
            return list(self._local_workers.call("local_embeddings.embed", *arguments, seconds=seconds))
        except WorkerFailed as error:
            raise Unavailable(f"The embedding model failed: {error}") from None

    def _local_packages(self) -> PackageStore:
        return PackageStore(self._settings.packages_folder() / "embeddings", LOCAL)

    def _from_environment(self, snapshot: Snapshot) -> Embedder:
        settings, model = self._settings, self._settings.rag_embedding_model
        if not settings.rag_embedding_engine:
            return Embedder(local_embeddings.DEFAULT_MODEL if model == _OPEN_WEBUI_DEFAULT else model)
        url, key = settings.embedding_server()
        # If it is also a connection, that connection's guards and headers count.
        same = (p for p in snapshot[Providers] if p.base_url.removesuffix("/v1") == url.removesuffix("/v1"))
        dialect = "ollama" if settings.rag_embedding_engine == "ollama" else ""
        provider = next(same, None) or Provider(url, "Embeddings", url, dialect=dialect)
        default = "nomic-embed-text" if dialect else "text-embedding-3-small"
        return Embedder(model or default, replace(provider, api_key=key) if key else provider)


def _index_of(entry: Json) -> int:
    return int(entry.get("index") or 0)
