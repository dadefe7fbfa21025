"""The table of packages that plugins import without declaring them, since Open WebUI ships them. `needs` reads it."""

_SAME_NAME = """
    accelerate aiocache aiodns aiofiles aiohttp aiosqlite alembic anthropic anyio apscheduler asgiref async_timeout
    authlib av bcrypt black boto3 botocore brotli cachetools certifi chardet chromadb ddgs defusedxml docx2txt
    duckduckgo_search einops elasticsearch emoji fake_useragent fastapi faster_whisper filelock ftfy h2 httpx httpx2
    huggingface_hub jinja2 jmespath joblib joserfc jsonschema langchain langchain_classic langchain_community
    langchain_core langchain_text_splitters langdetect langfuse langsmith ldap3 loguru lxml markdown mcp mpmath msal
    networkx nltk numpy onnxruntime openai openpyxl oracledb orjson pandas passlib peewee pgvector pinecone playwright
    psutil psycopg pyarrow pydub pymilvus pymongo pymysql pyotp pypandoc pypdf pytube pytz pyxlsb qdrant_client qrcode
    rank_bm25 rapidfuzz rapidocr redis regex requests rich safetensors scipy sentence_transformers sentencepiece
    setuptools shapely six soundfile starlette sympy tabulate tenacity tiktoken tokenizers torch tqdm transformers typer
    tzdata tzlocal unstructured uvicorn validators websockets xlrd xlsxwriter xxhash youtube_transcript_api zstandard
"""

# By the name that is imported, the package that has it.
SHIPPED = {name: name.replace("_", "-") for name in _SAME_NAME.split()} | {
    "PIL": "pillow",
    "attr": "attrs",
    "attrs": "attrs",
    "azure.ai.documentintelligence": "azure-ai-documentintelligence",
    "azure.identity": "azure-identity",
    "azure.storage.blob": "azure-storage-blob",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "fpdf": "fpdf2",
    "google.api_core": "google-api-core",
    "google.auth": "google-auth",
    "google.cloud.storage": "google-cloud-storage",
    "google.genai": "google-genai",
    "google.generativeai": "google-generativeai",
    "google.oauth2": "google-auth",
    "google.protobuf": "protobuf",
    "google_auth_oauthlib": "google-auth-oauthlib",
    "googleapiclient": "google-api-python-client",
    "grpc": "grpcio",
    "jose": "python-jose",
    "jwt": "pyjwt",
    "msoffcrypto": "msoffcrypto-tool",
    "opensearchpy": "opensearch-py",
    "opentelemetry": "opentelemetry-api",
    "pptx": "python-pptx",
    "psycopg2": "psycopg2-binary",
    "pymdownx": "pymdown-extensions",
    "sklearn": "scikit-learn",
    "socketio": "python-socketio",
    "weaviate": "weaviate-client",
    "websocket": "websocket-client",
    "yaml": "pyyaml",
}

# By the name that is imported, what that package loads on demand and plugins therefore never name in an import.
COMPANIONS = {"bs4": ("lxml",), "pandas": ("openpyxl", "tabulate", "xlsxwriter")}

# Plugins are written against the releases that Open WebUI has. Later ones come only if something asks for them.
CEILINGS = [
    *("anthropic<1", "beautifulsoup4<5", "chromadb<2", "ddgs<10", "huggingface-hub<2", "langchain-core<2", "mcp<3"),
    *("numpy<3", "openai<3", "opencv-python-headless<5", "pandas<4", "pillow<14", "python-dateutil<3", "redis<9"),
    *("sentence-transformers<6", "tokenizers<0.23", "transformers<6", "youtube-transcript-api<2"),
]


def package_for(module: str) -> tuple[str, str] | None:
    """The name in the table that this module falls under, and its package."""
    while module and module not in SHIPPED:
        module = module.rpartition(".")[0]
    return (module, SHIPPED[module]) if module else None
