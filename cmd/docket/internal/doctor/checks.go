package doctor

// checks run in this order.
var checks = []check{
	{"config", "", (*exam).config},
	{"sandbox", "", (*exam).sandbox},
	{"programs", "", (*exam).programs},
	{"playbooks", "config", (*exam).playbooks},
	{"providers", "config", (*exam).providers},
	{"servers", "config", (*exam).servers},
	{"kubernetes", "config", (*exam).kubernetes},
	{"agents", "config", (*exam).agents},

	{"token", "config", (*exam).token},
	{"quota", "token", (*exam).quota},
	{"people", "token", (*exam).people},
	{"lists", "people", (*exam).lists},
	{"statuses", "lists", (*exam).statuses},
	{"names", "lists", (*exam).names},
	{"home", "lists", (*exam).homeTicket},
	{"versions", "home", (*exam).versions},
	{"runs", "home", (*exam).runs},

	{"teams", "config", (*exam).teamsSignIn},
	{"chats", "teams", (*exam).chats},
	{"bus", "teams", (*exam).bus},
}

// probes run after the checks, if asked for.
var probes = []check{
	{"scratch", "lists", (*exam).createScratch},
	{"lag", "scratch", (*exam).lag},
	{"changes", "scratch", (*exam).changes},
	{"records", "scratch", (*exam).records},
	{"files", "scratch", (*exam).attachments},
	{"length", "scratch", (*exam).commentLimit},
	{"links", "scratch", (*exam).links},
}
