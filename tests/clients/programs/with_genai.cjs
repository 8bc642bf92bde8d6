const { GoogleGenAI } = require("@google/genai");

new GoogleGenAI({}).models
  .generateContentStream({ model: "demo", contents: "Count." })
  .then(async (chunks) => {
    for await (const chunk of chunks) process.stdout.write(chunk.text);
  });
