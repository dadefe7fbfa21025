from app.compat.lacking import names_of

__getattr__, __dir__ = names_of(__name__)
