// Command repair-service is a service for the action external. For each request it
// runs a program of yours, such as one that calls a BMC, and tells nodemend how that ended.
//
//	SERVICE_TOKEN=... PUSH_TOKEN=... repair-service -answer-to http://127.0.0.1:8080/events ./power-cycle.sh
package main

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/events"
)

const (
	maxRequest = 1 << 20
	maxMessage = 500
)

type service struct {
	program                    []string
	answerTo, token, pushToken string
	// seen holds the plans that have been taken. A real service keeps it across restarts.
	seen sync.Map
}

func main() {
	listen := flag.String("listen", "127.0.0.1:8090", "address to serve on")
	answerTo := flag.String("answer-to", "http://127.0.0.1:8080/events", "URL of nodemend's ingest")
	flag.Parse()
	s := &service{program: flag.Args(), answerTo: *answerTo, token: os.Getenv("SERVICE_TOKEN"), pushToken: os.Getenv("PUSH_TOKEN")}
	if len(s.program) == 0 || s.token == "" || s.pushToken == "" {
		log.Fatal("name a program to run, and set SERVICE_TOKEN and PUSH_TOKEN")
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	log.Print("listening on ", listener.Addr())
	log.Fatal((&http.Server{Handler: s, ReadTimeout: 10 * time.Second}).Serve(listener))
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	var e event.Event
	var request events.RepairRequest
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&e) != nil || e.Type() != string(events.RepairRequested) || e.DataAs(&request) != nil {
		http.Error(w, "not a request for a repair", http.StatusBadRequest)
		return
	}
	if _, repeated := s.seen.LoadOrStore(request.Plan, true); !repeated {
		go s.repair(request)
	}
	w.WriteHeader(http.StatusAccepted)
}

// repair gives the program the request as variables, so that none of its text is read as a command.
func (s *service) repair(request events.RepairRequest) {
	ctx, cancel := context.WithDeadline(context.Background(), request.Deadline)
	defer cancel()
	program := exec.CommandContext(ctx, s.program[0], s.program[1:]...)
	program.Env = append(os.Environ(), "SERVICE_TOKEN=", "PUSH_TOKEN=", "NODE="+request.Node, "PROVIDER_ID="+request.ProviderID, "FAULT="+request.Fault)
	output, err := program.CombinedOutput()
	answer := events.RepairAnswer{Node: request.Node, Plan: request.Plan, Outcome: events.Succeeded}
	if err != nil {
		answer.Outcome, output = events.Failed, fmt.Append(output, err)
	}
	answer.Message = string(output[max(0, len(output)-maxMessage):])
	for ctx.Err() == nil {
		status, err := s.send(ctx, answer)
		log.Printf("answered %s for %q: HTTP %d, error %v", answer.Outcome, request.Node, status, err)
		if err == nil && status < http.StatusInternalServerError {
			return
		}
		time.Sleep(5 * time.Second)
	}
}

func (s *service) send(ctx context.Context, answer events.RepairAnswer) (status int, err error) {
	e := events.New(events.RepairAnswered, "repair-service", answer.Plan, answer.Node, time.Now())
	if err := e.SetData(event.ApplicationJSON, answer); err != nil {
		return 0, err
	}
	body, err := json.Marshal(e)
	if err != nil {
		return 0, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, s.answerTo, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	post.Header.Set("Content-Type", event.ApplicationCloudEventsJSON)
	post.Header.Set("Authorization", "Bearer "+s.pushToken)
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
