kafka: { servers: "kafka.example:9092" }
milvus: { uri: "http://milvus.example:19530" }
ray: { enabled: false }
ingress: { enabled: true, host: memory.example, paths: [/v1, /ui] }
networkPolicy: { clients: [] }
monitoring: { enabled: true }
