"""A package index on loopback, with small wheels that are built on the spot."""

import functools
import io
import tarfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Index(ThreadingHTTPServer):
    """It answers only while `is_open` is set."""

    def __init__(self, folder):
        folder.mkdir()
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}/"
        self.options = f"--no-index --cache-dir {folder.with_name('cache')} --find-links {self.url}"
        self.modules, self.requests, self.is_open = set(), [], threading.Event()
        self.is_open.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, version="1.0", requires=(), code="", module=None):
        """A package whose module has its version as VERSION."""
        module, stem = module or name, f"{name}-{version}"
        self.modules.add(module)
        facts = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: more"]
        files = {
            f"{module}.py": f"VERSION = {version!r}\n{code}",
            f"{stem}.dist-info/METADATA": "\n".join([*facts, *(f"Requires-Dist: {item}" for item in requires), ""]),
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = f"{stem}.dist-info/RECORD"
        files[record] = "".join(f"{path},,\n" for path in [*files, record])
        path = self.folder / f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            for inner, text in files.items():
                wheel.writestr(inner, text)
        return path

    def add_source_package(self, name, builder):
        """One that only the package `builder`, which is added too, can turn into a wheel."""
        wheel = self.add(name)
        build = (
            f"def build_wheel(folder, *_, **__):\n    shutil.copy({wheel.name!r}, folder)\n    return {wheel.name!r}"
        )
        self.add(builder, code=f"import shutil\n{build}")
        project = f"[build-system]\nrequires = ['{builder}']\nbuild-backend = '{builder}'\n"
        with tarfile.open(self.folder / f"{name}-1.0.tar.gz", "w:gz") as archive:
            for inner, data in {"pyproject.toml": project.encode(), wheel.name: wheel.read_bytes()}.items():
                member = tarfile.TarInfo(f"{name}-1.0/{inner}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        wheel.unlink()

    def __exit__(self, *_):
        self.is_open.set()
        self.shutdown()
        self.server_close()


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def send_head(self):
        self.server.requests.append(self.path)
        self.server.is_open.wait(60)
        return super().send_head()


def needing(requirements, module, kind="Pipe"):
    """A plugin that answers, or as a filter asks, with the version of that module."""
    handlers = {
        "Pipe": f"def pipe(self, body): return {module}.VERSION",
        "Filter": f"def inlet(self, body): body['messages'][-1]['content'] = {module}.VERSION",
    }
    return f'"""\nrequirements: {requirements}\n"""\nimport {module}\nclass {kind}:\n    {handlers[kind]}\n'
