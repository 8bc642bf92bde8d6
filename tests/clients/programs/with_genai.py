from google import genai

client = genai.Client()
for chunk in client.models.generate_content_stream(model="demo", contents="Count."):
    print(chunk.text, end="", flush=True)
