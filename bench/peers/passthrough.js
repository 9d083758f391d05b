// The floor for a proxy in workerd: no byte of either body enters JavaScript.
export default {
  fetch(request, env) {
    const { method, headers, body, signal } = request;
    return fetch(env.ORIGIN + new URL(request.url).pathname, { method, headers, body, signal });
  },
};
