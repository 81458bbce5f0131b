package clickupsim

import "docket/internal/simnet"

// Op names an endpoint. It is empty for a route that does not exist.
type Op string

// The endpoints.
const (
	OpUser          Op = "GET /api/v2/user"
	OpWorkspaces    Op = "GET /api/v2/team"
	OpSpaces        Op = "GET /api/v2/team/{team}/space"
	OpView          Op = "GET /api/v2/view/{view}"
	OpFolders       Op = "GET /api/v2/space/{space}/folder"
	OpSpaceLists    Op = "GET /api/v2/space/{space}/list"
	OpFolder        Op = "GET /api/v2/folder/{folder}"
	OpFolderLists   Op = "GET /api/v2/folder/{folder}/list"
	OpList          Op = "GET /api/v2/list/{list}"
	OpFields        Op = "GET /api/v2/list/{list}/field"
	OpTeamTasks     Op = "GET /api/v2/team/{team}/task"
	OpListTasks     Op = "GET /api/v2/list/{list}/task"
	OpCreateTask    Op = "POST /api/v2/list/{list}/task"
	OpTask          Op = "GET /api/v2/task/{task}"
	OpUpdateTask    Op = "PUT /api/v2/task/{task}"
	OpDeleteTask    Op = "DELETE /api/v2/task/{task}"
	OpTag           Op = "POST /api/v2/task/{task}/tag/{tag}"
	OpUntag         Op = "DELETE /api/v2/task/{task}/tag/{tag}"
	OpSetField      Op = "POST /api/v2/task/{task}/field/{field}"
	OpClearField    Op = "DELETE /api/v2/task/{task}/field/{field}"
	OpLink          Op = "POST /api/v2/task/{task}/link/{other}"
	OpDependency    Op = "POST /api/v2/task/{task}/dependency"
	OpUpdateItem    Op = "PUT /api/v2/checklist/{checklist}/checklist_item/{item}"
	OpAttach        Op = "POST /api/v2/task/{task}/attachment"
	OpMove          Op = "PUT /api/v3/workspaces/{team}/tasks/{task}/home_list/{list}"
	OpComments      Op = "GET /api/v2/task/{task}/comment"
	OpPost          Op = "POST /api/v2/task/{task}/comment"
	OpEdit          Op = "PUT /api/v2/comment/{comment}"
	OpDeleteComment Op = "DELETE /api/v2/comment/{comment}"
	OpReplies       Op = "GET /api/v2/comment/{comment}/reply"
	OpReply         Op = "POST /api/v2/comment/{comment}/reply"
	OpDownload      Op = "GET /files/{file}/{name}"
)

// endpoint returns the value to send as JSON, or a [refusal]. The Sim is locked,
// and [Sim.locate] has found what the path names.
type endpoint func(*Sim, *exchange) (any, error)

var endpoints = map[Op]endpoint{
	OpUser: (*Sim).getUser, OpWorkspaces: (*Sim).getWorkspaces,
	OpSpaces: (*Sim).getSpaces, OpFolders: (*Sim).getFolders, OpFolder: (*Sim).getFolder, OpView: (*Sim).getView,
	OpSpaceLists: (*Sim).getSpaceLists, OpFolderLists: (*Sim).getFolderLists, OpList: (*Sim).getList,
	OpTeamTasks: (*Sim).getTeamTasks, OpListTasks: (*Sim).getListTasks,
	OpCreateTask: (*Sim).postTask, OpTask: (*Sim).getTask, OpUpdateTask: (*Sim).putTask, OpDeleteTask: (*Sim).removeTask,
	OpTag: (*Sim).changeTag, OpUntag: (*Sim).changeTag, OpSetField: (*Sim).changeField, OpClearField: (*Sim).changeField,
	OpFields: (*Sim).getFields, OpLink: (*Sim).postLink, OpDependency: (*Sim).postDependency, OpUpdateItem: (*Sim).putItem,
	OpAttach: (*Sim).postAttachment, OpMove: (*Sim).putHomeList,
	OpComments: (*Sim).getComments, OpPost: (*Sim).postComment,
	OpEdit: (*Sim).putComment, OpDeleteComment: (*Sim).removeComment,
	OpReplies: (*Sim).getReplies, OpReply: (*Sim).postComment,
}

// route finds the endpoint for a request, and the values of its path's parameters.
func route(method, escapedPath string) (Op, map[string]string) {
	line, params := method+" "+escapedPath, map[string]string{}
	for op := range endpoints {
		if simnet.Match(string(op), line, params) {
			return op, params
		}
	}
	if simnet.Match(string(OpDownload), line, params) {
		return OpDownload, params
	}
	return "", nil
}
