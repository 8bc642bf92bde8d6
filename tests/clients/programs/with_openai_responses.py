import openai

for event in openai.OpenAI().responses.create(model="demo", input="Count.", stream=True):
    if event.type == "response.output_text.delta":
        print(event.delta, end="", flush=True)
