() => fetch("/benchmark", { method: "POST" }).then((answer) => answer.status);
