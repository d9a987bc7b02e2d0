//go:build unix

package crash

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// A route is one typed call between the two processes, as JSON over loopback.
type route[In, Out any] string

// A remoteError is an error that the other process returned, and so was alive to.
type remoteError string

func (e remoteError) Error() string { return string(e) }

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

func (r route[In, Out]) serve(mux *http.ServeMux, answer func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST "+string(r), func(w http.ResponseWriter, request *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(request.Body).Decode(&in)
		if err == nil {
			out, err = answer(request.Context(), in)
		}
		if err == nil {
			err = json.NewEncoder(w).Encode(out)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

func (r route[In, Out]) call(ctx context.Context, server string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server+string(r), bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	response, err := client.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return out, err
	}
	if response.StatusCode != http.StatusOK {
		return out, remoteError(bytes.TrimSpace(body))
	}
	err = json.Unmarshal(body, &out)
	return out, err
}
