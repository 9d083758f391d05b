model_list:
  - model_name: gpt-oss
    litellm_params:
      # The first "openai/" is LiteLLM's name for the API. The rest is the model's name at the proxy.
      model: openai/openai/gpt-oss-20b
      api_base: http://127.0.0.1:8787/v1
      api_key: os.environ/EDGE_API_KEY
      # What a token costs you, in dollars. Budgets count nothing without these.
      input_cost_per_token: 0.0000001
      output_cost_per_token: 0.0000005
    model_info:
      max_input_tokens: 131072
general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY
