from app.pipeline.messages import last_of, text_of


def get_last_user_message(messages):
    return text_of(last_of("user", messages))
